label: Orders look as usual
from: orders
constraints:
  - description: Cancelled
    where: status = 'cancelled'
    expect:
      rate: {max: 0.1}
  - description: Placed in the app
    where: channel = 'app'
    expect:
      count: {min: 10000}
expect:
  joint: {min: 1}
