# Online Retail (Daqing Chen, UCI Machine Learning Repository, CC BY 4.0), as CSV. It has no catalog.
#   gotogether build --config conf/online_retail.yaml --events FOLDER
events:
  columns:
    product_id: StockCode
    cart_id: InvoiceNo
    customer_id: CustomerID
    event_time: InvoiceDate
    price: UnitPrice
    title: Description
  exclude:
    # Adjustments of bad debt. Cancellations have a negative quantity, and so are returns.
    InvoiceNo: 'A\d+'
    # Stock corrections, whose descriptions are notes such as "damaged".
    UnitPrice: '0([.,]0*)?'
    # Manual entries, samples, a charity's commission, and cushion pads.
    StockCode: 'M|S|CRUK|PADS'
    Description: '.*gift voucher.*'
ignore_id_case: true
