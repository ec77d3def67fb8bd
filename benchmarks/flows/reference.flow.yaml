# The flow of the speed targets, on TPC-H: a filter, a join, a formula and an aggregate.
prepline: 1
name: Revenue of large order lines
variables:
  quantity: {type: number, default: 24}
nodes:
  lineitem:
    type: source
    path: lineitem.parquet
  orders:
    type: source
    path: orders.parquet
  large:
    type: filter
    input: lineitem
    where: l_quantity > $quantity
  joined:
    type: join
    left: large
    right: orders
    keys:
      - {left: l_orderkey, right: o_orderkey}
  priced:
    type: formula
    input: joined
    columns:
      revenue: l_extendedprice * (1 - l_discount)
  totals:
    type: aggregate
    input: priced
    group_by: [o_orderpriority]
    measures:
      - {name: revenue, function: sum, column: revenue}
      - {name: lines, function: count}
  result:
    type: output
    input: totals
    path: totals.csv
