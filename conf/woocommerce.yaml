# WooCommerce, in English: the product export (Products > Export), and orders from the plugin
# Advanced Order Export with its default columns, since WooCommerce itself exports no order lines.
#   gotogether build --config conf/woocommerce.yaml --events orders.xlsx --catalog wc-product-export.csv
events:
  # With null, the column may be absent.
  columns:
    product_id: SKU
    product_name: [Item Name, Name]
    cart_id: Order Number
    customer_id: [Email (Billing), null]
    event_time: Order Date
    # A line that was refunded in full has a quantity of 0 here, and so is a return.
    quantity: [Quantity (- Refund), Quantity]
    price: Item Cost
    title: [Item Name, Name]
  exclude:
    Order Status: '(wc-)?(cancelled|failed|pending( payment)?|(checkout-)?draft|trash)'
  returns:
    Order Status: '(wc-)?refunded'
catalog:
  # Reads ids where SKUs are blank, the first of several categories or images, and what is on sale.
  platform: woocommerce
  columns:
    product_id: SKU
    # The whole shop is built and published together: a product may be in many of its categories.
    category: null
    subcategory: [Categories, null]
    # Its own `Type` says only "simple" or "variable".
    product_type: null
    title: Name
    brand: [Brands, null]
    price: Regular price
    parent_id: [Parent, null]
    available: In stock?
    image_url: [Images, null]
    url: [External URL, null]
