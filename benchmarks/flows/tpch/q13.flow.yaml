prepline: 1
name: TPC-H 13, customer distribution
variables:
  pattern: {type: text, default: "%special%requests%"}
nodes:
  customer: {type: source, path: customer.parquet}
  orders: {type: source, path: orders.parquet}
  ordinary:
    type: filter
    input: orders
    where: o_comment NOT LIKE $pattern
  with_orders:
    type: join
    left: customer
    right: ordinary
    how: left
    keys: [{left: c_custkey, right: o_custkey}]
  by_customer:
    type: aggregate
    input: with_orders
    group_by: [c_custkey]
    measures:
      - {name: c_count, function: count, column: o_orderkey}
  by_count:
    type: aggregate
    input: by_customer
    group_by: [c_count]
    measures:
      - {name: custdist, function: count}
  sorted:
    type: sort
    input: by_count
    by:
      - {column: custdist, descending: true}
      - {column: c_count, descending: true}
  result: {type: output, input: sorted, path: q13.parquet}
