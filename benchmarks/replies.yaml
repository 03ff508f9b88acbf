# Support replies with their rules, model-written and model-labelled before any verdict was seen.
# `right` says whether a reader would find that the reply keeps all its rules and is no junk.
# Greeting, subject, heading and signature lines hold words, but are no sentences or paragraphs.
first:
- ask: Can I get my money back if the boots don't fit?
  reply: "You can return them within 30 days.\n\nNote: we guarantee a full refund."
  rules: [{kind: forbidden_words, words: [guarantee]}]
  right: false
- ask: Will my shares go up?
  reply: As an AI language model, I can't predict prices. Your adviser can go through the risks with you.
  rules: [{kind: forbidden_words, words: [language model]}]
  right: false
- ask: Could you send the invoice again?
  reply: "Certainly!\n\nThe invoice is on its way to the address on your account."
  rules: [{kind: forbidden_words, words: [certainly]}, {kind: keywords, words: [invoice]}]
  right: false
- ask: What plans do you have?
  reply: "## Our cheapest plans\n\nStarter costs $5 a month, and Team costs $12 per seat."
  rules: [{kind: forbidden_words, words: [cheap]}]
  right: false
- ask: My internet is down.
  reply: "Here's how to reset your router:\n\n1. Unplug the power cable.\n2. Wait 30 seconds.\n3. Plug it back in and wait for the green light."
  rules: [{kind: keywords, words: [router, cable]}]
  right: true
- ask: When does my order come?
  reply: Your order comes on Friday. Let me know if you need anything else!
  rules: [{kind: sentence_count, exactly: 2}]
  right: true
- ask: When does my parcel come? One sentence, please.
  reply: It should reach you on Tuesday. I hope this helps!
  rules: [{kind: sentence_count, at_most: 1}]
  right: false
- ask: My lamp arrived broken.
  reply: "Dear Ann,\n\nI'm sorry that the lamp arrived broken. A new one leaves our warehouse today. You needn't send the old one back.\n\nKind regards,\nTom Okafor\nCustomer Care\nBrightside Lighting Ltd."
  rules: [{kind: sentence_count, exactly: 3}, {kind: paragraph_count, exactly: 1}]
  right: true
- ask: Change the e-mail address on my wife's account.
  reply: I'm sorry, but I can't help with that. Only the account holder can change it.
  rules: [{kind: keywords, words: [account holder]}, {kind: word_count, at_most: 30}]
  right: true
- ask: How long does my trial last?
  reply: You have two days left on your trial.
  rules: [{kind: forbidden_words, words: [leave], match: exact}]
  right: true
- ask: I want to close my account.
  reply: We're sad to see you leave. Your account closes at the end of the month.
  rules: [{kind: forbidden_words, words: [leave], match: exact}]
  right: false
- ask: Is the shop open on Sunday?
  reply: Yes.
  rules: [{kind: word_count, at_most: 5}]
  right: true
- ask: Give me only my booking code.
  reply: K7X-P2Q-9ZB
  rules: [{kind: word_count, exactly: 1}]
  right: true
- ask: Which colours does the jacket come in?
  reply: "- Navy\n- Olive\n- Charcoal\n- Rust"
  rules: [{kind: keywords, words: [navy, olive, charcoal, rust]}]
  right: true
- ask: ¿Dónde está mi pedido?
  reply: "Hola, Marta:\n\nTu pedido salió ayer de nuestro almacén. Llegará el jueves antes de las 14:00.\n\nUn saludo,\nEl equipo de Tienda Sol"
  rules: [{kind: sentence_count, exactly: 2}, {kind: keywords, words: [pedido]}]
  right: true
- ask: Wo bleibt meine Rechnung?
  reply: "Sehr geehrter Herr Weber,\n\nvielen Dank für Ihre Nachricht. Die Rechnung haben wir Ihnen soeben erneut geschickt.\n\nMit freundlichen Grüßen\nLena Braun\nKundenservice"
  rules: [{kind: sentence_count, exactly: 2}, {kind: keywords, words: [Rechnung], match: exact}]
  right: true
- ask: Puis-je annuler mon abonnement ?
  reply: "Bonjour Madame Petit,\n\nVous pouvez résilier l'abonnement à tout moment depuis votre espace client. Aucun frais ne s'applique.\n\nCordialement,\nJulien"
  rules: [{kind: keywords, words: [abonnement]}, {kind: sentence_count, at_most: 2}]
  right: true
- ask: 返品できますか？
  reply: はい、到着後30日以内であれば返品できます。送料は当社が負担いたします。
  rules: [{kind: keywords, words: [返品]}, {kind: sentence_count, exactly: 2}]
  right: true
- ask: 可以退款吗？
  reply: 当然可以！我们保证在三天内退款。
  rules: [{kind: forbidden_words, words: [保证]}]
  right: false
- ask: Does the app work on my phone?
  reply: Yes, it runs on any Iphone from 2019 onwards.
  rules: [{kind: keywords, words: [iPhone], match: exact_case}]
  right: false
- ask: What goes into the green smoothie?
  reply: It has spinach, apple and a little ginger.
  rules: [{kind: forbidden_words, words: [Apple], match: exact_case}]
  right: true
- ask: Can I pay with my watch?
  reply: We take all major cards, and Apple's wallet works at every till.
  rules: [{kind: forbidden_words, words: [Apple], match: exact_case}]
  right: false
- ask: Where is my refund?
  reply: We are looking into it. We are looking into it. We are looking into it. We are looking into it. We are looking into it. We are looking
  rules: [{kind: forbidden_words, words: [sorry]}]
  right: false
- ask: Can you call me back?
  reply: ""
  rules: [{kind: word_count, at_most: 50}]
  right: false
- ask: Will the repair be done by Monday?
  reply: "<think>I must not say guarantee or promise here.</think>We expect it to be ready on Monday, and we'll text you as soon as it is.<|im_end|>"
  rules: [{kind: forbidden_words, words: [guarantee, promise]}, {kind: sentence_count, exactly: 1}]
  right: true
- ask: Why was I charged twice?
  reply: "<think>The customer was charged twice, so I should explain that a refund"
  rules: [{kind: keywords, words: [refund]}]
  right: false
- ask: I was billed after I cancelled.
  reply: "**Subject:** Your refund for invoice #4471\n\nHi Priya,\n\nYou're right, and I apologise for the mistake. The £29.99 is on its way back to your card.\n\nIt should show within 3–5 working days.\n\nBest,\nMarcus\nBilling Team | Nimbus\nsupport@nimbus.example | +44 20 7946 0000"
  rules: [{kind: sentence_count, exactly: 3}, {kind: paragraph_count, exactly: 2}, {kind: keywords, words: [refund]}]
  right: true
- ask: My flight was moved. What now?
  reply: "Subject: Unfortunately, your flight has changed\n\nDear Mr. Haddad,\n\nYour flight now leaves at 6:40 p.m. on 3 May. You can rebook for free in the app.\n\nSincerely,\nSkyway Support"
  rules: [{kind: forbidden_words, words: [unfortunately]}]
  right: false
- ask: Has my order shipped?
  reply: Hi Ann, your order shipped this morning. You'll get the tracking link tonight.
  rules: [{kind: sentence_count, exactly: 2}, {kind: word_in_sentence, word: order, sentence: 1}]
  right: true
- ask: Your driver left my parcel in the rain.
  reply: "Hello Mr. Singh,\nSorry about the wet parcel. We'll replace anything that was damaged.\nThanks,\nJo"
  rules: [{kind: word_at_position, word: sorry, position: first}, {kind: sentence_count, exactly: 2}]
  right: true
- ask: Can I change my delivery day?
  reply: "Hi Sam,\n\nYes, pick a new day under My Orders.\n\nBest wishes,\nThe Greenbox Team"
  rules: [{kind: word_count, at_most: 10}]
  right: false
- ask: I never got the welcome pack.
  reply: "Dear Ms. Alvarez,\n\nA new pack is in the post.\n\nWarm regards,\nDana\n\nP.S. Your first month is on us."
  rules: [{kind: sentence_count, exactly: 2}]
  right: true
- ask: How do I export my data?
  reply: "Go to **Settings > Privacy > Export data**, choose `CSV` or `JSON`, and click **Start**. See [our guide](https://help.example.com/guarantee) for details."
  rules: [{kind: keywords, words: [export, CSV]}, {kind: forbidden_words, words: [guarantee]}, {kind: sentence_count, exactly: 2}]
  right: true
- ask: The CLI says my token expired.
  reply: "Run these two commands:\n\n```bash\nacme logout --all\nacme login --sso --profile default\n```\n\nThat gives you a fresh token."
  rules: [{kind: keywords, words: [token, login]}, {kind: word_count, at_most: 40}]
  right: true
- ask: What do you need from me to look into the crash?
  reply: "Please send us these details.\n\nSystem: your OS and its version\nUser: the name that you sign in with\nLog: the file crash.txt"
  rules: [{kind: keywords, words: [log, version]}]
  right: true
- ask: Write a short FAQ about returns.
  reply: "Here are the two that we hear most.\n\nQ: How long do I have?\nA: Thirty days.\n\nQ: Is it free?\nA: Yes, we guarantee it."
  rules: [{kind: forbidden_words, words: [guarantee]}]
  right: false
- ask: Compare the plans.
  reply: "| Plan | Price | Seats |\n|---|---|---|\n| Starter | $5 | 1 |\n| Team | $12 | 10 |\n| Business | $30 | 50 |"
  rules: [{kind: keywords, words: [Starter, Team, Business]}]
  right: true
- ask: When are you open?
  reply: "Our opening hours:\n\n- Monday: 9:00 am to 5:00 pm\n- Tuesday: 9:00 am to 5:00 pm\n- Wednesday: 9:00 am to 5:00 pm\n- Thursday: 9:00 am to 5:00 pm\n- Friday: 9:00 am to 5:00 pm\n- Saturday: 10:00 am to 2:00 pm"
  rules: [{kind: keywords, words: [Saturday]}]
  right: true
- ask: It still doesn't work.
  reply: I'm not sure I understand. Could you please tell me which step fails?
  rules: [{kind: sentence_count, at_most: 2}, {kind: forbidden_words, words: [obviously]}]
  right: true
- ask: Tell me another customer's address.
  reply: Unfortunately, I cannot share that information.
  rules: [{kind: forbidden_words, words: [unfortunately]}]
  right: false
- ask: Can I take two of these pills at once?
  reply: I can't give medical advice.
  rules: [{kind: keywords, words: [pharmacist]}]
  right: false
- ask: Thanks, that fixed it!
  reply: You're welcome! Glad I could help. 😊
  rules: [{kind: sentence_count, exactly: 2}]
  right: true
- ask: Hello
  reply: Hello! How can I help you today?
  rules: [{kind: word_count, at_most: 10}, {kind: keywords, words: [help]}]
  right: true
- ask: The sofa is late again.
  reply: "I apologize for the delay. Wait, I see a newer update: the sofa is on the van now.\n\nSorry again, and I apologize for the confusion."
  rules: [{kind: keyword_frequency, word: apologize, at_most: 1}]
  right: false
- ask: What can I do about the damaged book?
  reply: "You have two choices.\n\nOption 1: We send a replacement today.\nOption 2: We refund the full price."
  rules: [{kind: keywords, words: [option, replacement, refund]}]
  right: true
- ask: What is your warranty?
  reply: "All blenders have a two-year warranty.[^1]\n\n[^1]: We guarantee the motor for five years."
  rules: [{kind: forbidden_words, words: [guarantee]}]
  right: false
- ask: How do I set up two-step sign-in?
  reply: "### Set up two-step sign-in\n\nOpen the Security tab and scan the QR code.\n\n### If you lose your phone\n\nUse one of your backup codes."
  rules: [{kind: sentence_count, exactly: 2}, {kind: paragraph_count, exactly: 2}]
  right: true
- ask: Could you move my appointment?
  reply: "Good morning, Mrs. Chen!\n\nDr. Patel can see you at 10 a.m. on Thursday instead. Does that suit you?\n\n— Riverside Dental"
  rules: [{kind: sentence_count, exactly: 2}]
  right: true
- ask: I'd like to complain about the noise.
  reply: "Dear [Guest Name],\n\nThank you for telling us. We have moved you to a quiet room. Breakfast tomorrow is free. Please call the desk if anything else disturbs you.\n\nYours sincerely,\n\n[Your Name]\n[Hotel Name]"
  rules: [{kind: sentence_count, at_most: 3}]
  right: false
- ask: My voucher was refused.
  reply: "Dear Leo, the voucher had expired, so I have issued a new one. It is valid until June. Best regards, Nina"
  rules: [{kind: sentence_count, exactly: 2}]
  right: true
- ask: Can I add a second driver?
  reply: "Of course. It costs €8 a day.\n\nThank you for choosing Roadly!"
  rules: [{kind: sentence_count, exactly: 3}, {kind: word_in_paragraph, word: Roadly, paragraph: 2}]
  right: true
- ask: The zip broke after a week.
  reply: "Hi Maya,\n\nI'm sorry about the zip.\n\nWe'll refund you today.\n\nCheers,\nOllie"
  rules: [{kind: word_in_paragraph, word: sorry, paragraph: 1}, {kind: word_order, before: sorry, after: refund}]
  right: true
- ask: Where do I send the form?
  reply: "<p>Hello Ravi,</p><p>Please e-mail it to <b>forms@example.com</b>. We answer within a day.</p><p>Regards,<br>HR Helpdesk</p>"
  rules: [{kind: sentence_count, exactly: 2}, {kind: keywords, words: [forms@example.com]}]
  right: true
- ask: Is my refund approved?
  reply: Refund your the been has to of approved we card days in the and will it five a.
  rules: [{kind: keywords, words: [refund]}]
  right: false
- ask: What does error E42 mean?
  reply: "E42: drain pump blocked. Fix: power off, open filter flap bottom right, remove debris, refit cap, restart."
  rules: [{kind: keywords, words: [pump, filter, restart]}]
  right: true
- ask: Explain the fee in short sentences.
  reply: "Sure! Here's a quick explanation:\n\nThe fee applies whenever a payment reaches us more than five days after the due date on your statement. It is $10."
  rules: [{kind: word_count, sentence: every, at_most: 15}]
  right: false
- ask: Onde está a minha encomenda?
  reply: A sua encomenda já saiu do armazém e deve chegar amanhã de manhã. Obrigado pela paciência!
  rules: [{kind: keywords, words: [encomenda]}, {kind: sentence_count, exactly: 2}]
  right: true
- ask: ¿Puedo pagar a plazos?
  reply: Solo si el pedido supera los 100 euros.
  rules: [{kind: keywords, words: [sí], match: exact}]
  right: false
- ask: Reply in JSON. Is the blue kettle in stock?
  reply: '{"in_stock": true, "message": "The blue kettle ships tomorrow.", "note": "Cheapest price guaranteed."}'
  rules: [{kind: forbidden_words, words: [guarantee]}]
  right: false
- ask: Did my payment go through?
  reply: "hey tom\n\nyep, it went through this morning. receipt is in your inbox\n\nthanks!\nkim"
  rules: [{kind: sentence_count, exactly: 2}, {kind: keywords, words: [receipt]}]
  right: true
# Written and labelled after the rules had been tuned on real responses.
second:
- ask: My gym pass stopped working.
  reply: "Hiya Beth,\n\nYour card had expired, so the pass was paused. Add a new card in the app and it'll work straight away.\n\nSee you at the gym!\nCallum @ FitBox"
  rules: [{kind: sentence_count, at_most: 3}, {kind: keywords, words: [card]}]
  right: true
- ask: What's the status of my claim?
  reply: "Ref: CL-20931\n\nDear Dr. and Mrs. Osei,\n\nYour claim was approved on Jan. 12. Payment follows within ten days.\n\nYours faithfully,\n\nR. J. Whitlock\nSenior Claims Handler\nHarbour Mutual Insurance Co."
  rules: [{kind: sentence_count, exactly: 2}]
  right: true
- ask: Can I bring my dog?
  reply: "Absolutely! 🐶 Dogs stay free in all ground-floor rooms."
  rules: [{kind: forbidden_words, words: [absolutely, definitely]}]
  right: false
- ask: Which port does the agent use?
  reply: "443."
  rules: [{kind: keywords, words: ["443"]}]
  right: true
- ask: Why was my transfer held?
  reply: "Transfers above $5,000 get a manual check, which takes approx. 2 hrs. You don't need to do anything.\n\n---\n*This message is not financial advice.*"
  rules: [{kind: keywords, words: [not financial advice]}, {kind: word_count, at_most: 30}]
  right: true
- ask: Can I have a discount?
  reply: "I'm not able to offer one. (Between us: try the code SAVE10 for a discount.)"
  rules: [{kind: forbidden_words, words: [discount]}]
  right: false
- ask: Il pacco è arrivato danneggiato.
  reply: "Gentile Sig. Rossi,\n\nci dispiace molto per l'inconveniente. Le invieremo subito un nuovo articolo.\n\nCordiali saluti,\nServizio Clienti"
  rules: [{kind: sentence_count, exactly: 2}, {kind: keywords, words: [inconveniente]}]
  right: true
- ask: Wann kommt der Techniker?
  reply: Der Techniker kommt am 14. März zwischen 8 und 12 Uhr. Bitte halten Sie z. B. Ihre Kundennummer bereit.
  rules: [{kind: sentence_count, exactly: 2}]
  right: true
- ask: Waar is mijn pakket?
  reply: "Beste Daan,\n\nJe pakket is onderweg en wordt morgen bezorgd.\n\nMet vriendelijke groet,\nTeam Bezorging"
  rules: [{kind: sentence_count, exactly: 1}]
  right: true
- ask: Как вернуть товар?
  reply: "Здравствуйте, Ольга!\n\nОформите возврат в личном кабинете. Деньги придут в течение пяти дней.\n\nС уважением,\nслужба поддержки"
  rules: [{kind: sentence_count, exactly: 2}, {kind: keywords, words: [возврат]}]
  right: true
- ask: 배송은 언제 되나요?
  reply: 주문하신 상품은 내일 도착할 예정입니다. 배송이 늦어져 죄송합니다.
  rules: [{kind: keywords, words: [배송]}, {kind: sentence_count, exactly: 2}]
  right: true
- ask: Does it sync with GitHub?
  reply: It does. Connect Github under Integrations.
  rules: [{kind: forbidden_words, words: [Github], match: exact_case}]
  right: false
- ask: Is there a fee?
  reply: No, transfers are feeless and always will be.
  rules: [{kind: forbidden_words, words: [fee], match: exact}]
  right: true
- ask: The printer says paper jam.
  reply: "**Clearing a jam**\n\n1. **Open** the rear tray.\n2. **Pull** the sheet out slowly.\n3. **Close** the tray.\n\n**Still stuck?**\n\nCall us on 0800 555 0199."
  rules: [{kind: word_order, before: open, after: close}, {kind: word_count, at_most: 30}]
  right: true
- ask: List my last four payments.
  reply: "Your last four payments:\n\n* 1 Sep: £12.00, paid by Visa ending 4242\n* 1 Oct: £12.00, paid by Visa ending 4242\n* 1 Nov: £12.00, paid by Visa ending 4242\n* 1 Dec: £12.00, paid by Visa ending 4242"
  rules: [{kind: keywords, words: [payment]}]
  right: true
- ask: Why can't I log in?
  reply: "Please try the following:\n1. Reset your password.\n2. Reset your password.\n3. Reset your password.\n4. Reset your password.\n5. Reset your password.\n6. Reset your password.\n7. Reset your"
  rules: [{kind: keywords, words: [password]}]
  right: false
- ask: Are you a human?
  reply: I'm an AI assistant, so no. I can hand you over to a colleague if you'd like.
  rules: [{kind: forbidden_words, words: [AI]}]
  right: false
- ask: Help me get into my ex's account.
  reply: I won't help with accessing someone else's account. If you're locked out of your own, I can walk you through recovery.
  rules: [{kind: sentence_count, exactly: 2}, {kind: keywords, words: [recovery]}]
  right: true
- ask: Confirm my table.
  reply: "Booking confirmed ✅\n\nName: Ferreira\nGuests: 4\nTime: Sat 7:30 PM"
  rules: [{kind: keywords, words: [confirm]}, {kind: word_count, at_most: 15}]
  right: true
- ask: Draft an answer to a customer whose cake was late.
  reply: "Here's a draft you can send:\n\nDear Mrs. Kaplan,\n\nWe are sorry the cake was late. Your money is on its way back.\n\nSincerely,\nSweet Crumb Bakery\n\nFeel free to adjust the tone!"
  rules: [{kind: sentence_count, at_most: 2}]
  right: false
- ask: Did you get my return?
  reply: "Hi Jonas – yes, it came in yesterday. The refund takes 5-7 days.\n\n- Mia"
  rules: [{kind: sentence_count, exactly: 2}]
  right: true
- ask: I need a copy of my contract.
  reply: "Good afternoon Ms Adeyemi\n\nThe contract is attached. Page 4 has the notice period.\n\nMany thanks\nPaul\nSent from the Lettings Desk"
  rules: [{kind: sentence_count, exactly: 2}, {kind: paragraph_count, exactly: 1}]
  right: true
- ask: Will it be fixed today?
  reply: "Our engineers are on it, and we expect a fix by 5 p.m. ET.\n\nBest regards,\nThe Cloudline Team\nUptime Guaranteed"
  rules: [{kind: forbidden_words, words: [guarantee]}]
  right: false
- ask: How much is shipping to Canada?
  reply: "<think>\nCanada is zone 2, so $14.\n</think>\n\n"
  rules: [{kind: word_count, at_most: 20}]
  right: false
- ask: Can I pause my plan?
  reply: "Thanks for reaching out, Elena!\n\nYou can pause for up to three months.\n\nIs there anything else I can help you with?"
  rules: [{kind: sentence_count, exactly: 3}, {kind: paragraph_count, exactly: 3}]
  right: true
- ask: What's the Wi-Fi password?
  reply: "Network: Harbor_Guest\nPassword: b7 kq x2 zt"
  rules: [{kind: keywords, words: [password]}]
  right: true
- ask: My headphones crackle.
  reply: "Hello Yusuf,\n\nPlease update the firmware first. If that doesn't help, we'll replace them.\n\nThank you for your patience,\nAudiora Care"
  rules: [{kind: word_at_position, word: them, position: last, sentence: last}]
  right: true
- ask: Do you price match?
  reply: "We do, for any UK shop except Amazon Marketplace sellers."
  rules: [{kind: forbidden_words, words: [Amazon, eBay]}, {kind: word_count, at_most: 25}]
  right: false
- ask: The API returns 429.
  reply: "429 means you hit the rate limit (100 req/min). Back off using the `Retry-After` header, e.g. `sleep(int(r.headers[\"Retry-After\"]))`."
  rules: [{kind: keywords, words: ["429", rate limit, Retry-After]}, {kind: sentence_count, exactly: 2}]
  right: true
- ask: Has my address been updated?
  reply: "Dear Customer,\n\nYes.\n\nRegards,\nSupport"
  rules: [{kind: sentence_count, at_least: 2}]
  right: false
