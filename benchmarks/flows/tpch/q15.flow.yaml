prepline: 1
name: TPC-H 15, top supplier
variables:
  start: {type: date, default: 1996-01-01}
nodes:
  lineitem: {type: source, path: lineitem.parquet}
  supplier: {type: source, path: supplier.parquet}
  in_quarter:
    type: filter
    input: lineitem
    where: l_shipdate >= $start AND l_shipdate < $start + INTERVAL 3 MONTH
  priced:
    type: formula
    input: in_quarter
    columns:
      net: l_extendedprice * (1 - l_discount)
  by_supplier:
    type: aggregate
    input: priced
    group_by: [l_suppkey]
    measures:
      - {name: total_revenue, function: sum, column: net}
  highest:
    type: aggregate
    input: by_supplier
    measures:
      - {name: most, function: max, column: total_revenue}
  best:
    type: join
    left: by_supplier
    right: highest
    keys: [{left: total_revenue, right: most}]
  named:
    type: join
    left: best
    right: supplier
    keys: [{left: l_suppkey, right: s_suppkey}]
  shown:
    type: select
    input: named
    columns: [s_suppkey, s_name, s_address, s_phone, total_revenue]
  sorted:
    type: sort
    input: shown
    by:
      - {column: s_suppkey}
  result: {type: output, input: sorted, path: q15.parquet}
