"""Quality control between readings and the observation, after WMO-No. 8 and WMO-No. 488."""
