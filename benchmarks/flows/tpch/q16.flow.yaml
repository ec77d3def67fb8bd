prepline: 1
name: TPC-H 16, parts and their suppliers
variables:
  brand: {type: text, default: "Brand#45"}
nodes:
  partsupp: {type: source, path: partsupp.parquet}
  part: {type: source, path: part.parquet}
  supplier: {type: source, path: supplier.parquet}
  wanted_parts:
    type: filter
    input: part
    where: >-
      p_brand <> $brand AND p_type NOT LIKE 'MEDIUM POLISHED%'
      AND p_size IN (49, 14, 23, 45, 19, 3, 36, 9)
  complained_of:
    type: filter
    input: supplier
    where: s_comment LIKE '%Customer%Complaints%'
  offers:
    type: join
    left: partsupp
    right: wanted_parts
    keys: [{left: ps_partkey, right: p_partkey}]
  good_offers:
    type: join
    left: offers
    right: complained_of
    how: anti
    keys: [{left: ps_suppkey, right: s_suppkey}]
  counted:
    type: aggregate
    input: good_offers
    group_by: [p_brand, p_type, p_size]
    measures:
      - {name: supplier_cnt, function: count_distinct, column: ps_suppkey}
  sorted:
    type: sort
    input: counted
    by:
      - {column: supplier_cnt, descending: true}
      - {column: p_brand}
      - {column: p_type}
      - {column: p_size}
  result: {type: output, input: sorted, path: q16.parquet}
