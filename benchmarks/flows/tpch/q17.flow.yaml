prepline: 1
name: TPC-H 17, small quantity orders
variables:
  brand: {type: text, default: "Brand#23"}
nodes:
  lineitem: {type: source, path: lineitem.parquet}
  part: {type: source, path: part.parquet}
  wanted_parts:
    type: filter
    input: part
    conditions:
      - {column: p_brand, operator: equals, variable: brand}
      - {column: p_container, operator: equals, value: MED BOX}
  their_lines:
    type: join
    left: lineitem
    right: wanted_parts
    keys: [{left: l_partkey, right: p_partkey}]
  with_usual:
    type: window
    input: their_lines
    group_by: [p_partkey]
    measures:
      - {name: usual_quantity, function: avg, column: l_quantity}
  small:
    type: filter
    input: with_usual
    where: l_quantity < 0.2 * usual_quantity
  total:
    type: aggregate
    input: small
    measures:
      - {name: price, function: sum, column: l_extendedprice}
  yearly:
    type: formula
    input: total
    columns:
      avg_yearly: price / 7
  shown:
    type: select
    input: yearly
    columns: [avg_yearly]
  result: {type: output, input: shown, path: q17.parquet}
