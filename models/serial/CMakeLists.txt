twinbed_layer(serial SOURCES card.cpp line.cpp uart.cpp USES mcu pcie)
