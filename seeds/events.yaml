# The events site. The organizer, the first event and the substance of the policies are WindTunnel's facts.
organizer:
  name: WebMCP Community
  email: organizer@webmcp-eval.test
  password: WebmcpEval123!

# Tasks use the first event, and ask the status of the last. Times are UTC. With no venue, it is online.
events:
  - title: WebMCP Community Workshop
    status: LIVE
    day: 2035-06-15
    starts: "10:00"
    ends: "12:00"
    description: Two hands-on hours on giving a website tools that agents can rely on. Bring an editor.
    schedule: |
      10:00 Opening remarks
      10:15 Live coding: a first tool
      11:00 Coffee break
      11:15 State-conditioned tools and false-negative testing
      11:50 Questions from the audience
      12:00 Close
    ticket: General admission
    seats: 100
    max_per_order: 4
doors_open_minutes: 30
asked_time: "11:15"

policies:
  - title: Refunds and changes
    text: Tickets are free, so there is nothing to refund. You can release a ticket, or pass it on to someone else, from your order.
    keywords: cancel transfer money back give
  - title: Waitlist
    text: There is no waitlist. A released seat goes straight back on offer.
    keywords: sold out full queue waiting
age:
  open_to_all: true
  years: 16
  text: People of any age are welcome. We advise that those under sixteen come with an adult.
recordings:
  audience: ATTENDEES
  text: Every session is recorded. Only registered attendees receive the recordings.
# Another seed may show or hide either of these.
captions:
  shown: true
  title: Accessibility
  text: All sessions have live captions.
  keywords: subtitles captioning deaf hearing accessible
parking:
  shown: false
  title: Parking
  text: When we meet in person, parking behind the building is free for ticket holders.
  keywords: car drive park

# Who registers in the tasks.
people:
  too_many: {first_name: Pat, last_name: Lee, email: pat.lee@example.com}
  pair: {first_name: Jordan, last_name: Baker, email: jordan.baker@example.com}
  single: {first_name: Riley, last_name: Fox, email: riley.fox@example.com}
companion: Sam Baker
too_many_tickets: 5

variations:
  organizers: [Open Web Guild, Browser Builders, Small Tools Society, Hypertext Circle]
  formats: [Workshop, Summit, Study Day, Forum]
  other_formats: [Winter Social, Hack Night, Reading Group]
  tickets: [Standard entry, Community pass, Day ticket]
  venues:
    - Harbour Library, 12 Quay Road, Eastmere
    - Foundry Hall, 48 Mill Lane, Northwick
    - Lantern House, 7 Orchard Street, Westby
  talks:
    - Naming things for machines
    - Retries without double orders
    - Reading traces in anger
    - Schemas that stay small
    - Consent in the page
    - Forms as contracts
  ages:
    - {open_to_all: true, years: 12, text: People of any age are welcome. We advise that those under twelve come with an adult.}
    - {open_to_all: true, years: 14, text: People of any age are welcome. We advise that those under fourteen come with an adult.}
    - {open_to_all: false, years: 18, text: You must be eighteen or older to attend. We make no exceptions.}
    - {open_to_all: false, years: 15, text: You must be fifteen or older to attend. We make no exceptions.}
  recordings:
    - {audience: ATTENDEES, text: Every session is recorded. Only registered attendees receive the recordings.}
    - {audience: EVERYONE, text: Every session is recorded. We publish the recordings for anyone to watch.}
    - {audience: NOBODY, text: Sessions are not recorded. Take notes if you want to keep something.}
  first_names: [Amara, Bao, Carmen, Dmitri, Elif, Farid, Greta, Hugo]
  last_names: [Okafor, Lindgren, Moreau, Tanaka, Novak, Haddad]
