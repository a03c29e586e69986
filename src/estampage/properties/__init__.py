"""What a piece is: its period, script group, material, position and findspot.

To add a property, subclass `Property` in a module of its own and list it here.
"""

from estampage.properties.findspot import Findspot
from estampage.properties.material import Material
from estampage.properties.period import Period
from estampage.properties.position import Position
from estampage.properties.property import Property
from estampage.properties.script_group import ScriptGroup

PROPERTIES: list[Property] = [
    Period(),
    ScriptGroup(),
    Material(),
    Position(),
    Findspot(),
]
"""The one list that evidence, filters, cards, notes and `hands` read, in the order in which they show it."""
