"""What a spawned worker of `minitf run` finds as `keras`. It makes way for minitf."""

from minitf.cli.aliasing import stand_in_for_tensorflow

if __name__ == "keras":
    stand_in_for_tensorflow()
