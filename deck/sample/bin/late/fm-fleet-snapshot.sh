#!/bin/sh
echo "usage: every captain hold has a hold_bucket"
