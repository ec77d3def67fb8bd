prepline: 1
name: TPC-H 9, product type profit
variables:
  colour: {type: text, default: green}
nodes:
  part: {type: source, path: part.parquet}
  supplier: {type: source, path: supplier.parquet}
  lineitem: {type: source, path: lineitem.parquet}
  partsupp: {type: source, path: partsupp.parquet}
  orders: {type: source, path: orders.parquet}
  nation: {type: source, path: nation.parquet}
  coloured:
    type: filter
    input: part
    conditions:
      - {column: p_name, operator: contains, variable: colour}
  their_lines:
    type: join
    left: lineitem
    right: coloured
    keys: [{left: l_partkey, right: p_partkey}]
  with_cost:
    type: join
    left: their_lines
    right: partsupp
    keys: [{left: l_partkey, right: ps_partkey}, {left: l_suppkey, right: ps_suppkey}]
  with_supplier:
    type: join
    left: with_cost
    right: supplier
    keys: [{left: l_suppkey, right: s_suppkey}]
  with_nation:
    type: join
    left: with_supplier
    right: nation
    keys: [{left: s_nationkey, right: n_nationkey}]
  with_order:
    type: join
    left: with_nation
    right: orders
    keys: [{left: l_orderkey, right: o_orderkey}]
  priced:
    type: formula
    input: with_order
    columns:
      o_year: year(o_orderdate)
      amount: l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity
  totals:
    type: aggregate
    input: priced
    group_by: [n_name, o_year]
    measures:
      - {name: sum_profit, function: sum, column: amount}
  sorted:
    type: sort
    input: totals
    by:
      - {column: n_name}
      - {column: o_year, descending: true}
  result: {type: output, input: sorted, path: q09.parquet}
