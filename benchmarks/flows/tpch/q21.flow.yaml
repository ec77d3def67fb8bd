prepline: 1
name: TPC-H 21, suppliers who kept orders waiting
variables:
  nation: {type: text, default: SAUDI ARABIA}
nodes:
  supplier: {type: source, path: supplier.parquet}
  lineitem: {type: source, path: lineitem.parquet}
  orders: {type: source, path: orders.parquet}
  nation: {type: source, path: nation.parquet}
  the_nation:
    type: filter
    input: nation
    conditions:
      - {column: n_name, operator: equals, variable: nation}
  finished:
    type: filter
    input: orders
    conditions:
      - {column: o_orderstatus, operator: equals, value: F}
  late:
    type: filter
    input: lineitem
    where: l_receiptdate > l_commitdate
  its_suppliers:
    type: join
    left: supplier
    right: the_nation
    keys: [{left: s_nationkey, right: n_nationkey}]
  their_late:
    type: join
    left: late
    right: its_suppliers
    keys: [{left: l_suppkey, right: s_suppkey}]
  of_finished:
    type: join
    left: their_late
    right: finished
    keys: [{left: l_orderkey, right: o_orderkey}]
  shared:
    type: join
    left: of_finished
    right: lineitem
    how: semi
    keys: [{left: l_orderkey, right: l_orderkey}]
    where: left.l_suppkey <> right.l_suppkey
  only_late:
    type: join
    left: shared
    right: late
    how: anti
    keys: [{left: l_orderkey, right: l_orderkey}]
    where: left.l_suppkey <> right.l_suppkey
  counted:
    type: aggregate
    input: only_late
    group_by: [s_name]
    measures:
      - {name: numwait, function: count}
  sorted:
    type: sort
    input: counted
    by:
      - {column: numwait, descending: true}
      - {column: s_name}
  top: {type: limit, input: sorted, rows: 100}
  result: {type: output, input: top, path: q21.parquet}
