prepline: 1
name: TPC-H 14, promotion effect
variables:
  start: {type: date, default: 1995-09-01}
nodes:
  lineitem: {type: source, path: lineitem.parquet}
  part: {type: source, path: part.parquet}
  in_month:
    type: filter
    input: lineitem
    where: l_shipdate >= $start AND l_shipdate < $start + INTERVAL 1 MONTH
  with_part:
    type: join
    left: in_month
    right: part
    keys: [{left: l_partkey, right: p_partkey}]
  priced:
    type: formula
    input: with_part
    columns:
      net: l_extendedprice * (1 - l_discount)
      promoted: if(starts_with(p_type, 'PROMO'), net, 0)
  totals:
    type: aggregate
    input: priced
    measures:
      - {name: promoted, function: sum, column: promoted}
      - {name: net, function: sum, column: net}
  share:
    type: formula
    input: totals
    columns:
      promo_revenue: 100 * promoted / net
  shown:
    type: select
    input: share
    columns: [promo_revenue]
  result: {type: output, input: shown, path: q14.parquet}
