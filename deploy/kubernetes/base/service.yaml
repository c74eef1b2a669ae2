apiVersion: v1
kind: Service
metadata:
  name: weftd
spec:  # The admin port is left out, as it asks for no password.
  ports:
    - {name: http, port: 80, targetPort: http}
