app:
  token: ${env:ORDERS_TOKEN}
  database:
    url: ${env:DATABASE_URL}
