"""Serves a real Alveo card with the control protocol, through pynq: python -m twinbed.agent XCLBIN"""
