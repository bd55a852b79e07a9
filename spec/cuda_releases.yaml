# Each CUDA release, with the newest PTX version that its ptxas assembles. `sync` reads from this
# which release brought a new SM or PTX version. There was no public CUDA 12.7.
format: 2

targets:
  cuda: {
    7.0: 4.2, 7.5: 4.3, 8.0: 5.0,
    9.0: 6.0, 9.1: 6.1, 9.2: 6.2,
    10.0: 6.3, 10.1: 6.4, 10.2: 6.5,
    11.0: 7.0, 11.1: 7.1, 11.2: 7.2, 11.3: 7.3, 11.4: 7.4, 11.5: 7.5, 11.6: 7.6, 11.7: 7.7, 11.8: 7.8,
    12.0: 8.0, 12.1: 8.1, 12.2: 8.2, 12.3: 8.3, 12.4: 8.4, 12.5: 8.5, 12.6: 8.5, 12.8: 8.7, 12.9: 8.8,
    13.0: 9.0, 13.1: 9.1, 13.2: 9.2, 13.3: 9.3, 13.4: 9.4, 13.5: 9.5,
  }
