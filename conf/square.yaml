# Square's item details report (Reports > Item sales > Export), and optionally its item library.
#   gotogether build --config conf/square.yaml --events items.csv [--catalog catalog.xlsx]
# A product without a SKU goes by its item's name and its variation's, such as "Latte - Large".
events:
  platform: square
  # With null, the column may be absent.
  columns:
    product_id: SKU
    cart_id: Transaction ID
    customer_id: [Customer ID, null]
    event_time: Date
    time_of_day: [Time, null]
    # A refund has a negative quantity.
    event_type: null
    quantity: Qty
    line_total: Gross Sales
    title: Item
    category: [Category, null]
    parent_id: Item
  exclude:
    Item: 'Custom Amount|e?Gift Card|.* \(Voided\)'
catalog:
  # Reads variations' names, what is archived, and the stock of each location.
  platform: square
  columns:
    product_id: SKU
    product_name: Variation Name
    category: [Reporting Category, Category, Categories, null]
    title: Item Name
    price: Price
    parent_id: Item Name
    url: [Permalink, null]
