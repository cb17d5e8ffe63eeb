# Shopify's CSV exports of orders and of products, joined by SKU or, without one, by name.
#   gotogether build --config conf/shopify.yaml --events orders_export.csv --catalog products_export.csv
events:
  columns:
    product_id: Lineitem sku
    product_name: Lineitem name
    cart_id: Name
    customer_id: [Email, null]
    event_time: Created at
    quantity: Lineitem quantity
    price: Lineitem price
    title: Lineitem name
  # Only the first line of an order has the order's own fields.
  fill_within:
    Name: [customer_id, event_time, Financial Status, Cancelled at]
  exclude:
    Cancelled at: '.+'
    Financial Status: 'voided|expired'
  returns:
    Financial Status: 'refunded'
catalog:
  # Reads variants' names, status, stock, backorders and images.
  platform: shopify
  # Where two names are given, Shopify has renamed the column. With null, it may be absent.
  columns:
    product_id: [Variant SKU, SKU]
    # The whole shop is built and published together: Shopify's categories are fine, and often blank.
    category: null
    subcategory: [Product Category, null]
    product_type: [Type, Custom Product Type, null]
    title: Title
    brand: [Vendor, null]
    price: [Variant Price, Price]
    parent_id: [Handle, URL handle]
  # Only the first variant of a product has the product's own fields.
  fill_within:
    parent_id:
      [Title, Vendor, subcategory, product_type, Tags, Status, Published, Published on online store, Gift Card]
  exclude:
    Gift Card: 'true'
