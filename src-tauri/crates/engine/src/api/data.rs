//! The data folder's size, and keeping it down.

use std::time::Duration;

use convene_protocol::{
    Result,
    command::{DataPrune, GetDataSize},
};

use crate::Engine;

impl Engine {
    pub async fn data_size(&self, _: GetDataSize) -> Result<u64> {
        Ok(convene_workspace::size_of(&self.data.home).await?)
    }

    pub async fn data_prune(&self, _: DataPrune) -> Result<u64> {
        crate::tidying::prune(&self.data, Duration::ZERO).await?;
        self.data_size(GetDataSize {}).await
    }
}
