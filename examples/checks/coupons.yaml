label: The retired coupon is gone
from: orders
constraints:
  - where: coupon = 'SPRING5'
expect:
  joint: {max: 0}
