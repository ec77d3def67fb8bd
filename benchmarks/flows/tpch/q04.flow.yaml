prepline: 1
name: TPC-H 4, order priority checking
variables:
  start: {type: date, default: 1993-07-01}
nodes:
  orders: {type: source, path: orders.parquet}
  lineitem: {type: source, path: lineitem.parquet}
  in_quarter:
    type: filter
    input: orders
    where: o_orderdate >= $start AND o_orderdate < $start + INTERVAL 3 MONTH
  late_lines:
    type: filter
    input: lineitem
    where: l_commitdate < l_receiptdate
  late_orders:
    type: join
    left: in_quarter
    right: late_lines
    how: semi
    keys: [{left: o_orderkey, right: l_orderkey}]
  counted:
    type: aggregate
    input: late_orders
    group_by: [o_orderpriority]
    measures:
      - {name: order_count, function: count}
  sorted:
    type: sort
    input: counted
    by:
      - {column: o_orderpriority}
  result: {type: output, input: sorted, path: q04.parquet}
