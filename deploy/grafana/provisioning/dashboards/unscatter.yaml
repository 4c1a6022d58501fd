apiVersion: 1
providers:
  - name: unscatter
    type: file
    options:
      path: /etc/unscatter
