# What somebody said about the German customers. `measure --ledger` says how much of it stands.
from: customers
constraints:
  - description: In Germany
    where: country = 'DE'
claims:
  - {text: 1000 customers are in Germany, tag: fact, count: 1000}
  - {text: A third of them are businesses, tag: fact, share: 0.33, where: segment = 'business'}
  - {text: Calling them all takes a week, tag: fact, zone: timeline, basis: the last round did}
