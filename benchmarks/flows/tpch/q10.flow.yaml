prepline: 1
name: TPC-H 10, returned items
variables:
  start: {type: date, default: 1993-10-01}
nodes:
  customer: {type: source, path: customer.parquet}
  orders: {type: source, path: orders.parquet}
  lineitem: {type: source, path: lineitem.parquet}
  nation: {type: source, path: nation.parquet}
  in_quarter:
    type: filter
    input: orders
    where: o_orderdate >= $start AND o_orderdate < $start + INTERVAL 3 MONTH
  returned:
    type: filter
    input: lineitem
    conditions:
      - {column: l_returnflag, operator: equals, value: R}
  with_order:
    type: join
    left: returned
    right: in_quarter
    keys: [{left: l_orderkey, right: o_orderkey}]
  with_customer:
    type: join
    left: with_order
    right: customer
    keys: [{left: o_custkey, right: c_custkey}]
  with_nation:
    type: join
    left: with_customer
    right: nation
    keys: [{left: c_nationkey, right: n_nationkey}]
  priced:
    type: formula
    input: with_nation
    columns:
      net: l_extendedprice * (1 - l_discount)
  totals:
    type: aggregate
    input: priced
    group_by: [c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment]
    measures:
      - {name: revenue, function: sum, column: net}
  shown:
    type: select
    input: totals
    columns: [c_custkey, c_name, revenue, c_acctbal, n_name, c_address, c_phone, c_comment]
  sorted:
    type: sort
    input: shown
    by:
      - {column: revenue, descending: true}
  top: {type: limit, input: sorted, rows: 20}
  result: {type: output, input: top, path: q10.parquet}
