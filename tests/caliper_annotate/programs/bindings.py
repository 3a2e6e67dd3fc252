"""Prints what pycaliper answers and records. Caliper 2.15 prints the same."""

from pathlib import Path

import pycaliper
from pycaliper.annotation import Annotation
from pycaliper.config_manager import ConfigManager
from pycaliper.instrumentation import Attribute, begin_byname, end_byname, set_byname, set_global_byname
from pycaliper.types import CALI_ATTR_ASVALUE, CALI_ATTR_NESTED, CALI_TYPE_DOUBLE, CALI_TYPE_STRING

print(pycaliper.is_initialized())
pycaliper.config_preset({"CALI_LOG_VERBOSITY": "0"})
pycaliper.init()
print(pycaliper.is_initialized())

faulty = ConfigManager("runtime-report")
faulty.add("nonsense")
print(faulty.error(), repr(faulty).startswith("Unknown config or parameter: nonsense"))
try:
    ConfigManager().check("runtime-report(nonsense)")
except RuntimeError as error:
    print(str(error).startswith("Unknown option: nonsense"))

manager = ConfigManager()
manager.add_config_spec(
    """{"name": "values", "description": "Lists values", "categories": ["own"],
        "services": ["event", "trace", "report"],
        "config": {"CALI_CHANNEL_FLUSH_ON_EXIT": "false", "CALI_REPORT_CONFIG": "where comm.region format expand"}}"""
)
Path("options.json").write_text(
    '{"options": [{"name": "file", "type": "string", "category": "own", "config": {"CALI_REPORT_FILENAME": "{}"}}]}'
)
manager.load("options.json")
manager.add_option_spec('{"name": "spare", "type": "bool", "category": "own"}')
manager.set_default_parameter("file", "unused.txt")
manager.set_default_parameter_for_config("values", "file", "values.txt")
manager.check("values(spare)")
manager.add("values")
print(manager.error(), {"values", "spot"} <= set(manager.available_config_specs()))
print("Lists values" in manager.get_documentation_for_spec("values"))
print(any(text.startswith("runtime-report") for text in ConfigManager.get_config_docstrings()))
manager.start()


@pycaliper.annotate_function(annotation_type="comm_region")
def exchange() -> None:
    pass


weight = Attribute("weight", CALI_TYPE_DOUBLE, CALI_ATTR_ASVALUE)
weight.begin(0.5)
weight.set(0.25)
stage = Annotation("stage", CALI_ATTR_NESTED).begin("first")
Annotation("depth", CALI_ATTR_ASVALUE).set(2)
stage.set(CALI_TYPE_STRING, "second")
begin_byname("flag")
begin_byname("level", 3.5)
set_byname("mode", "fast")
set_global_byname("seed", "none")
exchange()
end_byname("level")
end_byname("flag")
stage.end()
weight.end()
exchange()
manager.stop()
manager.flush()

for name in ("weight", "stage", "depth", "flag", "level", "mode", "seed"):
    found = Attribute.find_attribute(name)
    print(found.name, found.type.name, int(found.properties))
try:
    Attribute.find_attribute("missing")
except RuntimeError:
    print("missing")
for record in Path("values.txt").read_text().splitlines():
    print(sorted(field for field in record.split(",") if not field.startswith("cali.")))
