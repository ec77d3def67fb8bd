prepline: 1
name: TPC-H 6, forecasting revenue change
variables:
  start: {type: date, default: 1994-01-01}
nodes:
  lineitem: {type: source, path: lineitem.parquet}
  in_year:
    type: filter
    input: lineitem
    where: l_shipdate >= $start AND l_shipdate < $start + INTERVAL 1 YEAR
  discounted:
    type: filter
    input: in_year
    conditions:
      - {column: l_discount, operator: greater_or_equal, value: 0.05}
      - {column: l_discount, operator: less_or_equal, value: 0.07}
      - {column: l_quantity, operator: less_than, value: 24}
  priced:
    type: formula
    input: discounted
    columns:
      given_away: l_extendedprice * l_discount
  total:
    type: aggregate
    input: priced
    measures:
      - {name: revenue, function: sum, column: given_away}
  result: {type: output, input: total, path: q06.parquet}
