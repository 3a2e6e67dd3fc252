repo:
  namespace: hodo
  api: v2.0
