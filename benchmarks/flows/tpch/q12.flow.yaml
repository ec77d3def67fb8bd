prepline: 1
name: TPC-H 12, shipping modes and order priority
variables:
  start: {type: date, default: 1994-01-01}
  modes: {type: text, default: "MAIL, SHIP"}
nodes:
  orders: {type: source, path: orders.parquet}
  lineitem: {type: source, path: lineitem.parquet}
  in_year:
    type: filter
    input: lineitem
    where: l_receiptdate >= $start AND l_receiptdate < $start + INTERVAL 1 YEAR
  by_mode:
    type: filter
    input: in_year
    conditions:
      - {column: l_shipmode, operator: in, variable: modes}
  late:
    type: filter
    input: by_mode
    where: l_commitdate < l_receiptdate AND l_shipdate < l_commitdate
  with_order:
    type: join
    left: late
    right: orders
    keys: [{left: l_orderkey, right: o_orderkey}]
  flagged:
    type: formula
    input: with_order
    columns:
      is_high: o_orderpriority IN ('1-URGENT', '2-HIGH')
      is_low: NOT is_high
  counted:
    type: aggregate
    input: flagged
    group_by: [l_shipmode]
    measures:
      - {name: high_line_count, function: sum, column: is_high}
      - {name: low_line_count, function: sum, column: is_low}
  sorted:
    type: sort
    input: counted
    by:
      - {column: l_shipmode}
  result: {type: output, input: sorted, path: q12.parquet}
