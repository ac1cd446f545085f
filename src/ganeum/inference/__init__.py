"""The trained model: parsing new rows, predicting, explaining, saving and loading."""
