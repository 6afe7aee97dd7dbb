#!/bin/sh
# Its presence puts the other scripts in their late mode.
