label: Large gift orders
from: orders
constraints:
  - description: Gift-wrapped
    where: gift_wrap = 1
  - where: total > 100
    proxy_for: a generous present
    proxy_fit: 0.6
  - description: The note sounds affectionate
    estimated_survival_rate: moderate
  - description: Only the 30 dearest were read
    limit: 30
    order_by: total desc
