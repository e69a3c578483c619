apiVersion: 1
providers:
  - name: memfold
    folder: memfold
    type: file
    options:
      path: /etc/grafana/dashboards
