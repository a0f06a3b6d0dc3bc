import os
import subprocess

from tests.server import MANAGE, ROOT

# In a process of its own, since other tests load kernels too. One that only kernels call is compiled into them.
_LIST_UNLOADED = """
import sys
from numba.core.dispatcher import Dispatcher
from models_app.services.warm_up import warm_up

warm_up()
modules = [module for name, module in sys.modules.items() if name.startswith("models_app.")]
kernels = {each for module in modules for each in vars(module).values() if isinstance(each, Dispatcher)}
called = {id(each.py_func.__globals__.get(name)) for each in kernels for name in each.py_func.__code__.co_names}
print(len(kernels) > 50, sorted(each.__name__ for each in kernels if not each.signatures and id(each) not in called))
"""


def test_warming_up_leaves_no_kernel_for_a_user_to_wait_for(tmp_path):
    command = [*MANAGE, "shell", "-v0", "-c", f"exec({_LIST_UNLOADED!r}, {{}})"]
    environment = os.environ | {"MARKOVSITE_HOME": str(tmp_path)}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.stdout.strip() == "True []", done.stderr
