prepline: 1
name: TPC-H 1, pricing summary
variables:
  shipped_by: {type: date, default: 1998-09-02}
nodes:
  lineitem: {type: source, path: lineitem.parquet}
  shipped:
    type: filter
    input: lineitem
    conditions:
      - {column: l_shipdate, operator: less_or_equal, variable: shipped_by}
  priced:
    type: formula
    input: shipped
    columns:
      disc_price: l_extendedprice * (1 - l_discount)
      charge: disc_price * (1 + l_tax)
  totals:
    type: aggregate
    input: priced
    group_by: [l_returnflag, l_linestatus]
    measures:
      - {name: sum_qty, function: sum, column: l_quantity}
      - {name: sum_base_price, function: sum, column: l_extendedprice}
      - {name: sum_disc_price, function: sum, column: disc_price}
      - {name: sum_charge, function: sum, column: charge}
      - {name: avg_qty, function: avg, column: l_quantity}
      - {name: avg_price, function: avg, column: l_extendedprice}
      - {name: avg_disc, function: avg, column: l_discount}
      - {name: count_order, function: count}
  sorted:
    type: sort
    input: totals
    by:
      - {column: l_returnflag}
      - {column: l_linestatus}
  result: {type: output, input: sorted, path: q01.parquet}
