prepline: 1
name: TPC-H 11, important stock
variables:
  nation: {type: text, default: GERMANY}
  fraction: {type: number, default: 0.0001}
nodes:
  partsupp: {type: source, path: partsupp.parquet}
  supplier: {type: source, path: supplier.parquet}
  nation: {type: source, path: nation.parquet}
  the_nation:
    type: filter
    input: nation
    conditions:
      - {column: n_name, operator: equals, variable: nation}
  its_suppliers:
    type: join
    left: supplier
    right: the_nation
    keys: [{left: s_nationkey, right: n_nationkey}]
  stock:
    type: join
    left: partsupp
    right: its_suppliers
    keys: [{left: ps_suppkey, right: s_suppkey}]
  valued:
    type: formula
    input: stock
    columns:
      worth: ps_supplycost * ps_availqty
  by_part:
    type: aggregate
    input: valued
    group_by: [ps_partkey]
    measures:
      - {name: value, function: sum, column: worth}
  with_total:
    type: window
    input: by_part
    measures:
      - {name: total, function: sum, column: value}
  important:
    type: filter
    input: with_total
    where: value > total * $fraction
  shown:
    type: select
    input: important
    columns: [ps_partkey, value]
  sorted:
    type: sort
    input: shown
    by:
      - {column: value, descending: true}
  result: {type: output, input: sorted, path: q11.parquet}
