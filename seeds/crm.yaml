# The CRM. The account, the client and the invoice are WindTunnel's facts.
currency: USD
year: 2026   # the label of the invoices below, whatever the clock says
account: {email: admin@admin.com, password: admin123, name: Alex Admin}

clients:
  - name: Acme Evaluation
    email: billing@acme.example.test
    phone: "+1 555 0100"
    address: 100 Evaluation Way
    country: United States

# An invoice is issued on its day of the clock's month, or months_ago before, and is due on the 15th of
# the next. Tasks read, pay and delete the first one.
invoices:
  - number: 1
    client: Acme Evaluation
    status: draft
    day: 16
    items:
      - {name: WebMCP Evaluation Service, quantity: 2, price: 125}

# What tasks ask an agent to enter.
new_item: {name: Quarterly Retainer, quantity: 1, price: 400}
new_payment: {amount: 100, reference: EVAL-100}
new_client: {name: Juniper Bakery, email: accounts@juniper.example.test}
new_phone: "+1 555 0199"

help:
  - title: Signing in
    text: Clients, invoices and payments are private. Sign in with your email and password to see or change them.
    keywords: login log account access password records
  - title: Invoices
    text: >-
      An invoice bills one client for one or more items, with optional tax. Numbers are assigned in order and never
      used again. It is due 30 days after issue unless you choose a date.
    keywords: create new bill numbering due
  - title: Statuses
    text: >-
      You set an invoice's status: draft, pending, sent, on hold, cancelled or refunded. Its payment status follows
      from the payments recorded against it.
    keywords: state workflow mean
  - title: Payments
    text: >-
      Record a payment against an invoice, in part or in full. More than the balance is refused, and so is a reference
      that the invoice already has. Cancelled and refunded invoices are void: they have no balance, and take no payments.
    keywords: pay overpay overpayment money receive
  - title: Changing and deleting
    text: >-
      Clients and invoices can be edited at any time. Delete an invoice's payments before the invoice, and a client's
      invoices before the client. Deleting cannot be undone.
    keywords: update remove edit customer
  - title: The summary
    text: >-
      The dashboard adds up the invoices issued and the payments received in this calendar week, month or year.
      Drafts count; cancelled and refunded invoices do not, and nor does money that was refunded.
    keywords: report total revenue financial

# For other seeds.
variations:
  companies: [Borealis Freight, Cobalt Dental, Fennel Catering, Halcyon Print, Lumen Optics, Marlin Surveys, Tundra Outfitters]
  services: [Accessibility Audit, Brand Workshop, Data Migration, Network Survey, Payroll Setup, Translation Package]
  mailboxes: [accounts, billing, finance, invoices, payables]
