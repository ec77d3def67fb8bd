prepline: 1
name: TPC-H 20, potential part promotion
variables:
  start: {type: date, default: 1994-01-01}
  colour: {type: text, default: forest}
  nation: {type: text, default: CANADA}
nodes:
  supplier: {type: source, path: supplier.parquet}
  nation: {type: source, path: nation.parquet}
  partsupp: {type: source, path: partsupp.parquet}
  part: {type: source, path: part.parquet}
  lineitem: {type: source, path: lineitem.parquet}
  in_year:
    type: filter
    input: lineitem
    where: l_shipdate >= $start AND l_shipdate < $start + INTERVAL 1 YEAR
  coloured:
    type: filter
    input: part
    conditions:
      - {column: p_name, operator: starts_with, variable: colour}
  the_nation:
    type: filter
    input: nation
    conditions:
      - {column: n_name, operator: equals, variable: nation}
  their_lines:
    type: join
    left: in_year
    right: coloured
    how: semi
    keys: [{left: l_partkey, right: p_partkey}]
  shipped:
    type: aggregate
    input: their_lines
    group_by: [l_partkey, l_suppkey]
    measures:
      - {name: quantity, function: sum, column: l_quantity}
  stock:
    type: join
    left: partsupp
    right: shipped
    keys: [{left: ps_partkey, right: l_partkey}, {left: ps_suppkey, right: l_suppkey}]
  excess:
    type: filter
    input: stock
    where: ps_availqty > 0.5 * quantity
  its_suppliers:
    type: join
    left: supplier
    right: the_nation
    keys: [{left: s_nationkey, right: n_nationkey}]
  overstocked:
    type: join
    left: its_suppliers
    right: excess
    how: semi
    keys: [{left: s_suppkey, right: ps_suppkey}]
  shown:
    type: select
    input: overstocked
    columns: [s_name, s_address]
  sorted:
    type: sort
    input: shown
    by:
      - {column: s_name}
  result: {type: output, input: sorted, path: q20.parquet}
