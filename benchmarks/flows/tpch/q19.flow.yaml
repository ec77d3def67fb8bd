prepline: 1
name: TPC-H 19, discounted revenue
variables:
  modes: {type: text, default: "AIR, AIR REG"}
nodes:
  lineitem: {type: source, path: lineitem.parquet}
  part: {type: source, path: part.parquet}
  delivered:
    type: filter
    input: lineitem
    conditions:
      - {column: l_shipmode, operator: in, variable: modes}
      - {column: l_shipinstruct, operator: equals, value: DELIVER IN PERSON}
  with_part:
    type: join
    left: delivered
    right: part
    keys: [{left: l_partkey, right: p_partkey}]
  wanted:
    type: filter
    input: with_part
    where: >-
      (p_brand = 'Brand#12' AND p_size BETWEEN 1 AND 5 AND l_quantity BETWEEN 1 AND 11
        AND p_container IN ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG'))
      OR (p_brand = 'Brand#23' AND p_size BETWEEN 1 AND 10 AND l_quantity BETWEEN 10 AND 20
        AND p_container IN ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK'))
      OR (p_brand = 'Brand#34' AND p_size BETWEEN 1 AND 15 AND l_quantity BETWEEN 20 AND 30
        AND p_container IN ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG'))
  priced:
    type: formula
    input: wanted
    columns:
      net: l_extendedprice * (1 - l_discount)
  total:
    type: aggregate
    input: priced
    measures:
      - {name: revenue, function: sum, column: net}
  result: {type: output, input: total, path: q19.parquet}
