# The booking site. Names, prices, lengths, hours and the administrator's account are WindTunnel's facts.
business: Riverside Wellness Studio
email: info@example.org
currency: USD

# The studio keeps UTC.
hours:
  opens: "09:00"
  closes: "18:00"
  break_starts: "14:30"
  break_ends: "15:00"
  closed_on: []
  grid_minutes: 15
  notice_minutes: 30
  days_ahead: 90

# Tasks use the first three by position: one to book and cancel, one to price and book, one to ask who gives it.
services:
  - name: Consultation
    minutes: 30
    price: 0
    providers: [Jane Doe]
    description: Sit down with us, say what you are after, and leave with a plan.
  - name: Haircut
    minutes: 45
    price: 35
    providers: [Jane Doe]
    description: A wash, a cut and a finish, with no hurry at the mirror.
  - name: Deep Tissue Massage
    minutes: 60
    price: 90
    providers: [Jane Doe]
    description: Slow, firm work on the back, neck and shoulders.

# A task asks for this one. Only some other seeds offer it.
maybe_offered:
  name: Yoga Class
  minutes: 60
  price: 20
  providers: [Jane Doe]
  description: One to one on the mat, at whatever pace suits you.

# Throwaway accounts for a demo.
admin: {name: John Doe, username: administrator, password: administrator}
providers:
  - {name: Jane Doe, username: janedoe, password: janedoe}

customers:
  - {first_name: James, last_name: Doe, email: james@example.org, phone: +1 555 0142}

# The people for whom tasks book.
guests:
  - {first_name: Alex, last_name: Runner, email: alex.runner@example.com, phone: +1 555 0199}
  - {first_name: Casey, last_name: Reed, email: casey.reed@example.com, phone: +1 555 0177}
cancel_reason: schedule conflict

# Words in braces are filled from the values above.
topics:
  - title: Opening hours
    text: We open {days} from {opens} to {closes} UTC, with a break from {break_starts} to {break_ends}.
    keywords: close time today weekend saturday sunday lunch timezone zone
  - title: Booking
    text: >-
      Book at least {notice_minutes} minutes and at most {days_ahead} days ahead. We need your first and last name,
      an email address and a phone number. You need no account.
    keywords: notice advance early far reserve appointment walk
  - title: Moving or cancelling
    text: >-
      Until it starts, you can move or cancel an appointment at no charge, with the reference on its confirmation.
      We ask for a reason when you cancel.
    keywords: cancel cancellation reschedule change fee refund lost
  - title: Paying
    text: Nothing is charged when you book. Pay at the studio afterwards, in {currency}, by card or in cash.
    keywords: payment deposit credit
  - title: Finding us
    text: We are at 12 Towpath Lane, on the ground floor, with no steps. Write to {email} with any question.
    keywords: address where location located contact email wheelchair access accessible

# What other seeds draw from.
variations:
  businesses: [Willowbank Day Spa, Harbor Light Studio, Fern Hollow Retreat, Millpond Wellness Rooms]
  services:
    Skin Check: A close look under the lamp, and a routine to take home.
    Beard Trim: Clippers, scissors and a hot towel.
    Hot Stone Massage: Warm basalt and long, even strokes.
    Manicure: Shaping, cuticle care and a coat of your choice.
    Reflexology: Pressure-point work on the feet.
    Scalp Treatment: A cleanse, a mask and a long rinse.
    Pilates Lesson: One to one, for posture and core strength.
    Sound Bath: Lie back under a blanket while the bowls ring.
  first_names: [Amara, Bruno, Chiara, Devon, Elif, Farid, Greta, Hiro, Imani, Jonas]
  last_names: [Okafor, Lindqvist, Moreau, Tanaka, Castillo, Novak, Haddad, Brennan, Achebe, Varga]
  cancel_reasons: [travelling that day, feeling unwell, booked by mistake, childcare fell through]

# --scale adds services that are no longer offered, former customers and their past visits.
retired: [Spring Ritual, Summer Cooler, Autumn Wrap, Winter Warmer]
