prepline: 1
name: TPC-H 2, minimum cost supplier
variables:
  size: {type: number, default: 15}
  region: {type: text, default: EUROPE}
nodes:
  part: {type: source, path: part.parquet}
  partsupp: {type: source, path: partsupp.parquet}
  supplier: {type: source, path: supplier.parquet}
  nation: {type: source, path: nation.parquet}
  region: {type: source, path: region.parquet}
  wanted_parts:
    type: filter
    input: part
    conditions:
      - {column: p_size, operator: equals, variable: size}
      - {column: p_type, operator: ends_with, value: BRASS}
  the_region:
    type: filter
    input: region
    conditions:
      - {column: r_name, operator: equals, variable: region}
  its_nations:
    type: join
    left: nation
    right: the_region
    keys: [{left: n_regionkey, right: r_regionkey}]
  its_suppliers:
    type: join
    left: supplier
    right: its_nations
    keys: [{left: s_nationkey, right: n_nationkey}]
  offers:
    type: join
    left: partsupp
    right: wanted_parts
    keys: [{left: ps_partkey, right: p_partkey}]
  local_offers:
    type: join
    left: offers
    right: its_suppliers
    keys: [{left: ps_suppkey, right: s_suppkey}]
  with_lowest:
    type: window
    input: local_offers
    group_by: [p_partkey]
    measures:
      - {name: lowest_cost, function: min, column: ps_supplycost}
  cheapest:
    type: filter
    input: with_lowest
    where: ps_supplycost = lowest_cost
  shown:
    type: select
    input: cheapest
    columns: [s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment]
  sorted:
    type: sort
    input: shown
    by:
      - {column: s_acctbal, descending: true}
      - {column: n_name}
      - {column: s_name}
      - {column: p_partkey}
  top: {type: limit, input: sorted, rows: 100}
  result: {type: output, input: top, path: q02.parquet}
