# Google Analytics 4 e-commerce events, exported from BigQuery as JSON Lines or Parquet.
#   gotogether build --config conf/ga4.yaml --events 'events_*.json.gz' [--catalog products.csv]
# There are no cart ids, so each visitor's events are grouped into visits. The events that count,
# view_item, add_to_cart, remove_from_cart, purchase and refund, are among the default event_types.
events:
  # Reads purchases made without consent, the order of batched events, and lowered quantities.
  platform: ga4
  columns:
    product_id: items.item_id
    # Some sites give a product another id in each kind of event. Its name stays the same.
    product_name: [items.item_name, null]
    customer_id: user_pseudo_id
    event_time: event_timestamp
    event_type: event_name
    quantity: [items.quantity, null]
    price: [items.price, null]
    title: [items.item_name, null]
