# Each of these runs without an error, and none means what it says. The findings tell why.
label: Three filters that mislead
from: orders
constraints:
  - description: Returned
    where: status = 'Returned'
  - description: Not on the VIP coupon
    where: coupon <> 'VIP50'
  - description: Placed in March
    where: placed_at between '2025-03-01' and '2025-03-31'
