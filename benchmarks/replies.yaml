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
