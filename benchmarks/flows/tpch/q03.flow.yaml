prepline: 1
name: TPC-H 3, shipping priority
variables:
  day: {type: date, default: 1995-03-15}
  segment: {type: text, default: BUILDING}
nodes:
  customer: {type: source, path: customer.parquet}
  orders: {type: source, path: orders.parquet}
  lineitem: {type: source, path: lineitem.parquet}
  in_segment:
    type: filter
    input: customer
    conditions:
      - {column: c_mktsegment, operator: equals, variable: segment}
  ordered:
    type: filter
    input: orders
    conditions:
      - {column: o_orderdate, operator: less_than, variable: day}
  unshipped:
    type: filter
    input: lineitem
    conditions:
      - {column: l_shipdate, operator: greater_than, variable: day}
  their_orders:
    type: join
    left: ordered
    right: in_segment
    keys: [{left: o_custkey, right: c_custkey}]
  their_lines:
    type: join
    left: unshipped
    right: their_orders
    keys: [{left: l_orderkey, right: o_orderkey}]
  priced:
    type: formula
    input: their_lines
    columns:
      net: l_extendedprice * (1 - l_discount)
  totals:
    type: aggregate
    input: priced
    group_by: [l_orderkey, o_orderdate, o_shippriority]
    measures:
      - {name: revenue, function: sum, column: net}
  shown:
    type: select
    input: totals
    columns: [l_orderkey, revenue, o_orderdate, o_shippriority]
  sorted:
    type: sort
    input: shown
    by:
      - {column: revenue, descending: true}
      - {column: o_orderdate}
  top: {type: limit, input: sorted, rows: 10}
  result: {type: output, input: top, path: q03.parquet}
