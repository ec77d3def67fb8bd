prepline: 1
name: TPC-H 18, large volume customers
variables:
  quantity: {type: number, default: 300}
nodes:
  customer: {type: source, path: customer.parquet}
  orders: {type: source, path: orders.parquet}
  lineitem: {type: source, path: lineitem.parquet}
  by_order:
    type: aggregate
    input: lineitem
    group_by: [l_orderkey]
    measures:
      - {name: sum_quantity, function: sum, column: l_quantity}
  large:
    type: filter
    input: by_order
    conditions:
      - {column: sum_quantity, operator: greater_than, variable: quantity}
  large_orders:
    type: join
    left: orders
    right: large
    keys: [{left: o_orderkey, right: l_orderkey}]
  with_customer:
    type: join
    left: large_orders
    right: customer
    keys: [{left: o_custkey, right: c_custkey}]
  shown:
    type: select
    input: with_customer
    columns: [c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum_quantity]
  sorted:
    type: sort
    input: shown
    by:
      - {column: o_totalprice, descending: true}
      - {column: o_orderdate}
  top: {type: limit, input: sorted, rows: 100}
  result: {type: output, input: top, path: q18.parquet}
