-- The eight tables of the TPC-H specification (Transaction Processing Performance Council).

create table region (
  r_regionkey integer not null, r_name varchar(25) not null, r_comment varchar(152),
  primary key (r_regionkey)
);
create table nation (
  n_nationkey integer not null, n_name varchar(25) not null, n_regionkey integer not null,
  n_comment varchar(152),
  primary key (n_nationkey),
  foreign key (n_regionkey) references region (r_regionkey)
);
create table part (
  p_partkey integer not null, p_name varchar(55) not null, p_mfgr varchar(25) not null,
  p_brand varchar(10) not null, p_type varchar(25) not null, p_size integer not null,
  p_container varchar(10) not null, p_retailprice decimal(15, 2) not null,
  p_comment varchar(23) not null,
  primary key (p_partkey)
);
create table supplier (
  s_suppkey integer not null, s_name varchar(25) not null, s_address varchar(40) not null,
  s_nationkey integer not null, s_phone varchar(15) not null, s_acctbal decimal(15, 2) not null,
  s_comment varchar(101) not null,
  primary key (s_suppkey),
  foreign key (s_nationkey) references nation (n_nationkey)
);
create table partsupp (
  ps_partkey integer not null, ps_suppkey integer not null, ps_availqty integer not null,
  ps_supplycost decimal(15, 2) not null, ps_comment varchar(199) not null,
  primary key (ps_partkey, ps_suppkey),
  foreign key (ps_partkey) references part (p_partkey),
  foreign key (ps_suppkey) references supplier (s_suppkey)
);
create table customer (
  c_custkey integer not null, c_name varchar(25) not null, c_address varchar(40) not null,
  c_nationkey integer not null, c_phone varchar(15) not null, c_acctbal decimal(15, 2) not null,
  c_mktsegment varchar(10) not null, c_comment varchar(117) not null,
  primary key (c_custkey),
  foreign key (c_nationkey) references nation (n_nationkey)
);
create table orders (
  o_orderkey integer not null, o_custkey integer not null, o_orderstatus varchar(1) not null,
  o_totalprice decimal(15, 2) not null, o_orderdate date not null,
  o_orderpriority varchar(15) not null, o_clerk varchar(15) not null,
  o_shippriority integer not null, o_comment varchar(79) not null,
  primary key (o_orderkey),
  foreign key (o_custkey) references customer (c_custkey)
);
create table lineitem (
  l_orderkey integer not null, l_partkey integer not null, l_suppkey integer not null,
  l_linenumber integer not null, l_quantity decimal(15, 2) not null,
  l_extendedprice decimal(15, 2) not null, l_discount decimal(15, 2) not null,
  l_tax decimal(15, 2) not null, l_returnflag varchar(1) not null,
  l_linestatus varchar(1) not null, l_shipdate date not null, l_commitdate date not null,
  l_receiptdate date not null, l_shipinstruct varchar(25) not null,
  l_shipmode varchar(10) not null, l_comment varchar(44) not null,
  primary key (l_orderkey, l_linenumber),
  foreign key (l_orderkey) references orders (o_orderkey),
  foreign key (l_partkey, l_suppkey) references partsupp (ps_partkey, ps_suppkey),
  foreign key (l_partkey) references part (p_partkey),
  foreign key (l_suppkey) references supplier (s_suppkey)
);
