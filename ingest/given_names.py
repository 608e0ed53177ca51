"""Tells a folder that is named after a person."""

import re
import unicodedata

# Common given names of many countries, without those that are also a dish, a drink or a verb.
_NAMES = """
aaron abdul abigail adam aditi aditya adrian adriana agnes agnieszka ahmad ahmed aiko aisha akira alan albert
alberto alejandra alejandro aleksandr alessandro alessia alex alexandra alexandre alexei alexis ali alice alicia
alina alison amanda amelia amina amir amit amy ana ananya anastasia anders andre andrea andreas andrei andres
andrew andrzej andy angela angelo anil anita anja anjali ann anna anne annie anthony antoine anton antonio arjun
arthur ashley astrid aya ayse barbara beatriz ben benjamin bernard beth betty bianca bjorn bob boris brandon
brenda brian bruce bruno camila camille carl carla carlo carlos carmen carol carolina caroline catherine
cecilia chao charles charlie charlotte chen cheng chiara chinedu chloe chris christian christina christine
christopher cindy claire clara claudia colin cristina cynthia dan dana daniel daniela danny daria dave david
debbie deborah deepa deepak denis denise dennis derek diana diane diego dimitri divya dmitri dmitry dominic
donald donna dorothy doug douglas dylan ed eddie eduardo edward ekaterina elena eleni elif elisa elizabeth ella
ellen emeka emil emilia emily emma emre enrique eric erica erik erika erin esther ethan eva evan eve evelyn ewa
fabian fabio farah fatima fatma federico felipe felix fernanda fernando fiona florian francesca francesco
francisco francois fred gabriel gabriela gabriele gary georg george gerald giorgio giovanni giulia giuseppe
gloria graham greg gregory greta guillaume gustavo hamza hana hanna hannah hans hao harry haruka haruto hassan
heather heidi helen helena helga henri henrik henry hiroshi hugo hui hussein ian ibrahim igor ines ingrid irene
irina isaac isabel isabella isabelle ivan jacob jacqueline jacques jake jakub james jamie jane janet jason javier
jean jeff jeffrey jen jennifer jenny jens jeremy jerry jess jesse jessica jiho jill jim jimmy jin jing joan
joana joanna joao joe joel johan johanna johannes john jon jonas jonathan jorge jose joseph josh joshua joyce
juan judith judy julia julian juliana julie julien jun justin kai karen karim karin karl katarzyna kate katharina
katherine kathleen kathy katie kavya keiko keith kelly ken kenji kenneth kevin khalid kim kiran klaus kofi
krzysztof kwame kyle lakshmi lara larry lars laura lauren layla lea leah lee lei leila lena leo leon leonardo li
liam lin linda ling linh lisa liz lorenzo louis louise luca lucas lucia lucy luis luisa lukas luke magdalena
mahmoud manuel marc marco marcos marcus marek margaret maria mariam mariana marie marina mario marta martha martin
martina mary mateo matt matteo matthew matthias max maya megan mehmet mei melanie melissa mia michael michal
michel michelle miguel mike mikhail min ming minh minjun mohamed mohammad mohammed monica monika muhammad mustafa
nadia nancy naomi natalia natalie natasha nathan neha neil ngozi nicholas nick nicolas nicole nikhil nikita
nikolai nils nina noah noor nora olga oliver olivia omar oscar owen pablo pamela paola paolo patricia patrick
paul paula paulo pavel pawel pedro pete peter petra phil philip philippe pierre piotr pooja pradeep priya rachel
rafael rahul raj rajesh ralph ramesh raquel raul ravi raymond rebecca ricardo richard rick rita rob robert
roberto robin rodrigo roger rohan ron ronald rosa ruth ryan sabine sakura sally sam samantha samir samuel sandra
sanjay santiago sara sarah sasha scott sean sebastian sergei sergey sergio sharon shirley silvia simon simone sofia
sonia sophia sophie stefan stefano stephanie stephen steve steven sunil suresh susan susanne sven svetlana
takashi tanya tariq tatiana ted teresa thomas tim timothy tina tobias todd tom tomas tomasz tony tyler ursula
valentina valerie vanessa vera veronica victor victoria vijay vikram vincent vladimir walter wei wendy william
wolfgang xavier xin yan yasmin ying yu yuki yuna yuri yusuf zach zainab zeynep zoe
"""
GIVEN_NAMES = frozenset(_NAMES.split())
_FILMS = re.compile(r"(?:['\u2019]s)?[ _-](?:videos?|takes?|recordings?|clips?|footage)\b|['\u2019]s$")


def is_person(folder: str) -> bool:
    """`alice`, `Alice Smith`, `alice_2`, `alice.b`, `José's takes`; but not `charlotte russe`, or `Alice's stew`."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", folder) if not unicodedata.combining(c))
    words = re.findall(r"[^\W\d_]+", _FILMS.sub("", plain))
    if not 0 < len(words) <= 2 or words[0].lower() not in GIVEN_NAMES:
        return False
    return len(words) == 1 or len(words[1]) == 1 or words[1].istitle() or words[1].lower() in GIVEN_NAMES
