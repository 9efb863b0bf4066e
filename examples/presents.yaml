# One constraint of each kind, for the database that `headcount demo --keep demo.db` builds.
label: Generous birthday presents
from: orders
constraints:
  - description: Gift-wrapped
    where: gift_wrap = 1

  # A proxy. The LIKE is counted, and its distance from the idea is judgment.
  - description: The note mentions a birthday
    where: note like '%birthday%'
    proxy_for: A birthday present
    proxy_fit: 0.9

  # No query can tell, so the rate is a guess: a number, or a word.
  - description: Feels generous
    estimated_survival_rate: broad

  # Nobody asked for these two. They are shown, and never scored.
  - description: Cancelled orders left out
    type: injected
    where: status <> 'cancelled'
  - description: Only the dearest were read
    limit: 30
    order_by: total desc
