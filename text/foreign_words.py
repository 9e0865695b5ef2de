"""The commonest words of languages that are written in Latin letters.

A list includes the words that it shares with English, so that they count for neither side.
"""

from .english import word_set

_WORDS = {
    "German": """aber alle alles als also am an auch auf aus bad bald bei beim bin bis bist bitte
        brauche da danke dann das dass dein deine dem den denn der des dich die diese dieser dieses
        dir doch du durch ein eine einem einen einer er es essen etwas euch fast freundlich
        funktioniert für gar geht gern gerne gestern gibt gleich gut gute guten hab habe haben hallo
        hast hat hatte heute hier hotel ich ihm ihn ihnen ihr ihre im immer in ist ja jetzt kalt
        kann kannst kaputt kein keine kellner komme kommen kommt können lecker leider liebe
        lieferung machen macht mal man mehr mein meine mich mir mit morgen muss möchte nach nacht
        nein nicht nichts nie noch nur ob oder ohne prima problem sagen schlecht schnell schon sehen
        sehr sein seine sich sie sind so soll super tag tut um und uns unser viel viele vielen vom
        von vor wann war waren warum was weil wenn wer werden wie wieder will wir wird wirklich wo
        wurde wäre zeit zimmer zu zum zur über""",
    "French": """a ai alors appelle as au aussi aux avec avez avoir avons beaucoup besoin bien
        bientôt bon bonjour bonne bonsoir ce cela ces cet cette chambre chez comme comment dans de
        demain des deux dire dois donc dont dos du elle elles en encore es est et faire fais fait
        faut froid hier horrible ici il ils jamais je jour la le les leur livraison lui ma mais mal
        marche mauvais me merci mes moi mon ne non nos notre nous nul on ont ou oui où pain par
        parce pas peu peut peux plus pour pourquoi pouvez problème produit quand que quel quelle qui
        quoi rapide repas rien sa sais sale salut sans se sera service ses si soir son sont suis
        super sur ta table tard te tes toi ton toujours tous tout trop très tu un une va vais veux
        voir vos votre vous vraiment y à ça était été être""",
    "Dutch": """aan af al alle alles als alsjeblieft alstublieft bedankt beetje ben bent bij bijna
        daar dag dan dank dat de deze die dit doen door dus echt een en er erg eten even ga gaan
        gaat geen gisteren goed goedemorgen graag had heb hebben hebt heeft heel het hier hij hoe
        hoi ik in is ja je jij jullie kamer kan kom komt koud kun kunnen kunt later lekker levering
        maar me meer met mij mijn moet morgen naar nee niet niets nog nooit nu of om ons onze ook op
        over prima slecht super te toch tot u uit uw van vanavond vandaag veel vies voor waar waarom
        wanneer was wat we weer weet wel werkt wij wil worden wordt zal ze zie zij zijn zo zou""",
    "Scandinavian": """af aldri aldrig alla alle allt alt at att av bara bare blev blir bra da dag
        de dem den denna denne der det detta dette dig din du efter eller en er ett fick finns for
        fra från för ganska god godt gott går ha hade han har hei hej her hon hun hur hva hvad hvor
        hvordan här i idag igen ikke imorgon ingen inget inte ja jag jeg kan kanske kom kommer lite
        mad man mat maten med meg meget men mig min mit mitt morgen mot mycket mye nei nej ni noe
        noget nu när nå och också og om oss på ses sig sin ska skal skulle slut som super så tack
        tak takk til till under upp ut vad var vara ved veldig vet vi vil vill være är""",
    "Italian": """a abbiamo adesso ai al alla allora anche ancora bella bello bene buona buongiorno
        buono che chi ci ciao cibo come con cosa da dal dei del della delle di domani dopo dove due
        e era essere fa fare fatto favore fredda funziona gli grazie ha hai hanno ho i ieri il in io
        la le lei lo lui ma mai male me mi mia mille mio molto ne nel nella niente no noi non oggi
        ora per perché pessimo piace pizza più poco poi posso presto prima puoi qua quando quanto
        quello questa questo qui quindi se sei sempre servizio si siamo solo sono sta stai stasera
        stata stato su sua sul suo ti troppo tu tua tuo tutti tutto un una uno va vediamo voglio
        è""",
    "Spanish": """a adiós ahora al algo amigo antes aqui bien buen buena buenas bueno buenos casa
        comida como con cual cuando de del desde dias donde dos el ella ellos en entonces era eres
        es esa ese eso esta estaba estamos estas este esto estoy estuvo está favor fue funciona
        gracias gusta ha hace hacer hasta hay he hola horrible hotel hoy la las le llego lo los
        luego mal mala malo mas mañana me mi mis mucha muchas mucho muy más nada necesito ni no
        noche nos nosotros nunca o otra otro para pedido pero poco por porque puede puedes puedo que
        quien quiero qué se ser servicio si siempre siento sin sobre solo son soy su sus tal también
        tarde te tengo terrible tiene tienes todo todos tu un una uno usted va vamos vemos voy y ya
        yo""",
    "Portuguese": """a agora ainda amanhã ao aqui as bem boa bom com comida como da das de depois
        dia do dos e ela ele eles em era essa esse esta estava este estou está eu favor fazer foi
        gostei hoje isso isto mais mas me meu minha muita muito na nada nao nas no noite nos nunca
        não o obrigada obrigado oi onde os ou para pela pelo pode por porque posso pra preciso
        quando que quem quero ruim se sem ser seu sim sou sua tem tenho tudo um uma vai vamos voce
        você vou é""",
    "Hindi": """aa aaj aana aap aapka aapko aaya ab abhi accha acha achha apna apne aur baad baat
        bahut bas bata batao bhai bhej bhi bohot bol chahiye chal chalo de dekh diya do ek gaya gayi
        ghar haan hai hain hi ho hoga hoon hu hua hum hun jaa jab jaldi jana ji jo ka kaam kab kaha
        kahan kaise kal kar karna karo karte ke khana ki kitna kiya ko koi kuch kya kyu kyun liye
        log main mat me mein mera mere meri milte mujhe na nahi nahin nhi par pata pe phir raha rahe
        rahi sab sahi se tera tha the theek thi thik thoda to toh tu tum tumhe wala woh yaar ye
        yeh""",
    "Slavic": """a ako ale bardzo bez bilo bude by byl bylo co czy da dla dnes do dobra dobre dobro
        dobry dobrze gdzie hvala i ja jak jako je jest jestem jsem jsi jsme jsou jutro juz kak kako
        kde kiedy ma mam masz mi mnie moc moj na nam nas ne nic nie nije o od ovo po privet pro
        prosim przez sam se si sie się smo som spasibo sto su sutra ta tak tam te tego ten teraz to
        tu ty tylko u v vam vas velmi w we z za ze że""",
    "Turkish": """ama bana ben beni benim bir biraz biz bu burada cok da daha de degil değil en evet
        gibi guzel hayir her icin ile iyi için kadar ki merhaba mi mu nasil ne neden o olan olarak
        sana sen seni siz sonra tamam var ve ya yarin yemek yok çok""",
    "Malay": """ada adalah akan aku anda apa atau bagus baik banyak belum besok bisa boleh dalam dan
        dari dengan di dia enak ini itu jangan juga kabar kalau kami kamu karena kasih ke kita lagi
        makan makanan mau nanti pada pagi saja sama sangat saya sekali sekarang selamat sudah tapi
        terima tidak tolong untuk yang""",
    "Tagalog": """ako akong ang ano at ay ba bakit bukas din dito hindi ikaw ito ka kami kasi kayo
        ko kumusta kung lang masarap may mga mo na naman namin ng nga ngayon niya pa pagkain para
        pero po rin sa salamat sila siya talaga tayo wala yung""",
    "Finnish": """ei en et että he huomenna huono hyvä ihan ja jo joka jos kaikki kanssa kiitos kuin
        kun kyllä me mikä minä miten mitä mutta myös ne niin nyt ole olen olet oli on ovat paljon
        ruoka se sinä sitten tai todella tämä vain vielä voi voit""",
    "Romanian": """a acest acum ai am ar are as au azi bine buna ca care ce cu cum da dar de din
        doar e este eu foarte fost in la mai maine mult multumesc nu o pe pentru poti sa se si sunt
        să te un unde va vreau în și""",
    "Hungarian": """a az azt csak de egy el ez ezt hogy holnap igen is itt jó kell kérem köszönöm ma
        meg mert mi mit most már még nagyon nem nincs vagy vagyok van volt és""",
    "Swahili": """asante chakula habari hapa hapana hii katika kesho kila kwa kwamba la lakini leo
        mimi na ndiyo ni nini nzuri rafiki sana sasa si tafadhali wa wapi wewe ya yako yangu za""",
    "Vietnamese": """anh ban bạn cho có cảm của em khong không là làm một ngon nhưng này rất toi
        trong tôi và với xin được ơn""",
}
FOREIGN_WORDS = {language: word_set(words) for language, words in _WORDS.items()}
